"""One module per model family, each with `load(spec: ModelSpec) -> Model`."""
