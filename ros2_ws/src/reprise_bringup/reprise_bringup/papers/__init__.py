"""The experiments of the papers that reprise builds on."""
