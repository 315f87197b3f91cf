// The separation track's parts of the report.

export const explanations = {
  wsep: "the work to cleave a boundary into two surfaces, per area",
  delta_wsep: "a pair's W_sep less that of the same boundary without its solute",
  bucket: "the pairs of one host, boundary and partition, where a pair is a cell and its cleaved copy",
};
export const sample = ["boundary", "boundaries"];
export const cells = { uncleaved: "Uncleaved, for W_sep", cleaved: "Cleaved" };
