// Ranks the skills against what a visitor types, with the index that `src/site/search.rs` writes.
/* exported Searcher */
"use strict";

/**
 * @typedef {object} Index
 * @property {string[][]} stopWords English, then French.
 * @property {string[]} words In order.
 * @property {number[][]} meanings The terms of each word.
 * @property {number[]} rarities Of each term.
 * @property {string[]} holders Of each term.
 */
/** @typedef {{skill: number, impact: number, inSummary: boolean}} Holder */
/** @typedef {Map<number, number>} Weights A share from 0 to 1, for each term. */

/** How much a word counts when it was not typed as it is. */
const SHARE = { synonym: 0.8, inflection: 0.85, typo: 0.75, completion: 0.8, longerWord: 0.4 };
/** The start of a word stands for so many words at most. */
const COMPLETIONS = 12;
/** Beyond the first few, a skill is listed from this share of the best score. */
const LISTED = { always: 5, from: 0.3 };

/** @param {string} text */
function splitWords(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("œ", "oe");
  const ideographic = "\\u3040-\\u30ff\\u3400-\\u9fff";
  const runs = plain.replace(new RegExp(`[${ideographic}]+`, "g"), (run) => {
    const pairs = [...run].slice(1).map((_, at) => run.slice(at, at + 2));
    return ` ${pairs.join(" ") || run} `;
  });
  return runs.split(/[^\p{L}\p{N}]+/u).filter(Boolean);
}

/**
 * Whether at most so many slips lie between two words. Swapping two letters is one slip.
 * @param {string} a @param {string} b @param {number} slips
 * @returns {boolean}
 */
function isWithin(a, b, slips) {
  if (Math.abs(a.length - b.length) > slips) return false;
  const same = commonStart(a, b);
  if (same === a.length || same === b.length) return true;
  if (slips === 0) return false;
  const isSwap = a[same] === b[same + 1] && a[same + 1] === b[same];
  const steps = [[1, 1], [1, 0], [0, 1], ...(isSwap ? [[2, 2]] : [])];
  return steps.some(([i, j]) => isWithin(a.slice(same + i), b.slice(same + j), slips - 1));
}

/** @param {string} a @param {string} b */
function commonStart(a, b) {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

class Searcher {
  /** @param {Index} index @param {string[]} names Of the skills, in their order. */
  constructor(index, names) {
    this.index = index;
    this.names = names;
    this.stopWords = index.stopWords.map((words) => new Set(words));
    /** @type {Map<number, Holder[]>} */
    this.decoded = new Map();
    /** @type {Map<string, Weights>} */
    this.known = new Map();
  }

  /**
   * The skills for a request, best first. When none is good, they are the nearest.
   * @param {string} request @param {(skill: number) => boolean} isAllowed
   */
  search(request, isAllowed) {
    const typed = splitWords(request);
    const unfinished = /[\p{L}\p{N}]$/u.test(request) ? typed.at(-1) : undefined;
    const words = this.withoutStopWords(typed);
    const scores = new Float32Array(this.names.length);
    const wordsInSummary = new Uint16Array(this.names.length);
    for (const word of words) {
      for (const [skill, { score, inSummary }] of this.matches(word, word === unfinished)) {
        scores[skill] += score;
        wordsInSummary[skill] += Number(inSummary);
      }
    }
    const named = this.names.indexOf(typed.join("-"));
    if (named >= 0) scores[named] = 2 * scores[named] + 1;

    const allowed = [...scores.keys()].filter(isAllowed);
    const found = allowed.filter((skill) => scores[skill] > 0).sort((a, b) => scores[b] - scores[a]);
    if (found.length === 0) return { skills: this.nearestByName(request, allowed), isGood: false };
    const least = LISTED.from * scores[found[0]];
    const isGood = found[0] === named || wordsInSummary[found[0]] >= Math.min(2, words.length / 3);
    const skills = found.filter((skill, rank) => rank < LISTED.always || scores[skill] >= least);
    return { skills, isGood };
  }

  /** A French stop word may be an English word, such as "car". @param {string[]} words */
  withoutStopWords(words) {
    const [english, french] = this.stopWords;
    const count = (/** @type {Set<string>} */ list) => words.filter((it) => list.has(it)).length;
    const isFrench = count(french) > count(english);
    const kept = words.filter((word) => !english.has(word) && !(isFrench && french.has(word)));
    return [...new Set(kept.length > 0 ? kept : words)];
  }

  /** What one word is worth to each skill. @param {string} word @param {boolean} isUnfinished */
  matches(word, isUnfinished) {
    /** @type {Map<number, {score: number, inSummary: boolean}>} */
    const best = new Map();
    for (const [term, share] of this.termsOf(word, isUnfinished)) {
      const weight = share * this.index.rarities[term];
      for (const { skill, impact, inSummary } of this.holders(term)) {
        const score = weight * impact;
        if (score > (best.get(skill)?.score ?? 0)) best.set(skill, { score, inSummary });
      }
    }
    return best;
  }

  /** @param {string} word @param {boolean} isUnfinished */
  termsOf(word, isUnfinished) {
    const key = isUnfinished ? `${word}…` : word;
    const weights = this.known.get(key) ?? this.weigh(word, isUnfinished);
    this.known.set(key, weights);
    return weights;
  }

  /** @param {string} word @param {boolean} isUnfinished */
  weigh(word, isUnfinished) {
    /** @type {Weights} */
    const weights = new Map();
    const add = (/** @type {number[]} */ positions, /** @type {number} */ share) => {
      for (const meaning of positions.flatMap((at) => this.index.meanings[at])) {
        const [term, part] = meaning < 0 ? [-1 - meaning, share * SHARE.synonym] : [meaning, share];
        weights.set(term, Math.max(part, weights.get(term) ?? 0));
      }
    };
    const longer = this.startingWith(word);
    const exact = longer.slice(0, 1).filter((at) => this.index.words[at] === word);
    add(exact, 1);
    const isSure = exact.some((at) => this.popularity(at) > 0);
    if (isUnfinished) add(this.commonest(longer), isSure ? SHARE.longerWord : SHARE.completion);
    if (!isSure) add(this.inflections(word), SHARE.inflection);
    if (weights.size === 0) add(this.commonest(this.misspelled(word)), SHARE.typo);
    return weights;
  }

  /** The positions of the known words with this start. @param {string} start */
  startingWith(start) {
    const { words } = this.index;
    let [low, high] = [0, words.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = words[middle] < start ? [middle + 1, high] : [low, middle];
    }
    const positions = [];
    while (words[low]?.startsWith(start)) positions.push(low++);
    return positions;
  }

  /** The known words that differ from this one only by their ending. @param {string} word */
  inflections(word) {
    const start = word.slice(0, Math.max(4, word.length - 3));
    const family = word.length > 4 ? this.startingWith(start) : [];
    const shared = (/** @type {number} */ at) => commonStart(this.index.words[at], word);
    return family.filter((at) => this.index.words[at].length - shared(at) <= 3);
  }

  /** @param {string} word */
  misspelled(word) {
    const { words } = this.index;
    /** @param {number[]} positions @param {number} slips */
    const within = (positions, slips) =>
      positions.filter((at) => [word, `${word}s`].some((it) => isWithin(it, words[at], slips)));
    const near = word.length >= 3 ? within([...words.keys()], 1) : [];
    return near.length === 0 && word.length >= 7 ? within(this.startingWith(word[0]), 2) : near;
  }

  /** How many skills have the word in their name or their description. @param {number} at */
  popularity(at) {
    const [first] = this.index.meanings[at];
    return this.holders(first < 0 ? -1 - first : first).filter((it) => it.inSummary).length;
  }

  /** By the length of their lists, which needs no decoding. @param {number[]} positions */
  commonest(positions) {
    const size = (/** @type {number} */ at) => this.index.holders[this.index.meanings[at][0]]?.length ?? 0;
    return positions.sort((a, b) => size(b) - size(a)).slice(0, COMPLETIONS);
  }

  /** @param {number} term */
  holders(term) {
    let [holders, skill] = [this.decoded.get(term), 0];
    holders ??= this.index.holders[term].split(" ").map((digits) => {
      const number = parseInt(digits, 16);
      skill += number >> 5;
      return { skill, inSummary: (number & 16) > 0, impact: (number & 15) + 0.5 };
    });
    this.decoded.set(term, holders);
    return holders;
  }

  /** Those whose names have most pairs of its letters. @param {string} request @param {number[]} skills */
  nearestByName(request, skills) {
    const text = splitWords(request).join("-").slice(0, 40);
    const pairs = [...text].slice(1).map((_, at) => text.slice(at, at + 2));
    const shared = this.names.map((name) => pairs.filter((pair) => name.includes(pair)).length);
    return skills.sort((a, b) => shared[b] - shared[a]).slice(0, LISTED.always);
  }
}
