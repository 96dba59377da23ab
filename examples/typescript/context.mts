// Prints what a model needs for a request: node context.mts FOLDER REQUEST

import { execFileSync } from "node:child_process";

type Context = { catalog: string; activated: { name: string; text: string }[] };

/** The catalog, and the instructions of each skill that fires. */
function skillsFor(request: string, folder: string): string {
  const output = execFileSync("savoir", ["context", "--batch", "--skills-dir", folder], {
    input: JSON.stringify({ query: request }),
    encoding: "utf8",
  });
  const context: Context = JSON.parse(output);
  return [context.catalog, ...context.activated.map((skill) => skill.text)].join("\n");
}

console.log(skillsFor(process.argv[3], process.argv[2]));
