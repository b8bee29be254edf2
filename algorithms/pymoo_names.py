"""The pymoo algorithms that run by name. This list is apart from the adapter, so that reading it loads no pymoo."""

CLASSES = {
    "ga": "ga:GA",
    "de": "de:DE",
    "pso": "pso:PSO",
    "cmaes": "cmaes:CMAES",
    "es": "es:ES",
    "sres": "sres:SRES",
    "isres": "isres:ISRES",
    "brkga": "brkga:BRKGA",
    "g3pcx": "g3pcx:G3PCX",
    "nrbo": "nrbo:NRBO",
    "nelder": "nelder:NelderMead",
    "pattern": "pattern:PatternSearch",
}
