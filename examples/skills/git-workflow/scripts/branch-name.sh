#!/bin/sh
# Prints the branch name for a ticket and a title.
set -eu
title=$(printf '%s' "$2" | tr '[:upper:]' '[:lower:]' | tr -cs 'a-z0-9' '-')
echo "feature/$1-${title%-}"
