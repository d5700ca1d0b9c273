# Both papers' methods on simulated patients. It needs no download.
# The pools and searches are far smaller than the papers', so that it takes seconds.
format: 2
seed: 0

studies:
  demo:
    title: A demonstration on simulated blood counts
    cohort:
      source: simulated
      outcome: Diagnosis
      positive: positive
    families:
      recommended:
        protocols: [leak_free]
      hmcbcg:
        copies: 1
        tuning: {agents: 10, iterations: 5}
      rf_svm:
        optimizers: [sma, grid]
        tuning: &brief {agents: 10, iterations: 8, options: {step: 1.25}}
        all_features: false
        top: 0
        protocols: [published, leak_free]
      baselines:
        classifiers: [XGBoost, SVM, RF, LR]
        tune_threshold: false
        protocols: [leak_free]
    steps:
      select: {trees: 100, max_features: 4, tuning: *brief}
    schemes: [5-fold]
    repeats: 2
    protocols:
      published:
      leak_free:
      published_shuffled: {repeats: 1}
      leak_free_shuffled: {repeats: 1}
    headline: KNE-k5
    save: [recommended]
    prevalence: 0.05
    subgroups: {Sex: null, Age: [50]}
