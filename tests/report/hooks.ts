// For `tsc`: each shipped track's exports must fit the hooks that the report calls.

import * as crystal from "../../src/grainbench/tracks/crystal/view.js";
import * as energy from "../../src/grainbench/tracks/energy/view.js";
import * as segregation from "../../src/grainbench/tracks/segregation/view.js";
import * as separation from "../../src/grainbench/tracks/separation/view.js";

export const scripts: Hooks[] = [crystal, energy, segregation, separation];
