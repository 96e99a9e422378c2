"""Success through the whole running stack: suites, trials, the judge and the report."""
