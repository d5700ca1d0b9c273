    # The paper's method, step by step. Replace this example with its steps and its classifier.
    # This file can now run code, so treat it as you would a script.
    pipelines:
      Paper:
        steps:
          fill: {use: "sklearn.impute:SimpleImputer", strategy: median}
          scale: {use: "sklearn.preprocessing:StandardScaler"}
          # smote: {use: "imblearn.over_sampling:SMOTE", k_neighbors: 5}
          # mine: {use: "steps.py:MyStep"}   # a class in your own file, beside this one
        classifier: {use: "sklearn.linear_model:LogisticRegression"}
        # search: {C: [0.1, 1, 10]}
    schemes: [5-fold]  # the paper's splits, such as 10-fold, 70-30 or 80-20-unstratified
    repeats: $repeats
    repeats_per_job: 3  # fewer, to use more cores
    protocols:
      # 'published' has every leak that is possible here. Turn off those that the paper lacks:
      # {split_after: fill, tune_before_split: false, after_outcome: false, ignore_patients: false}
      published:$leaks
      leak_free:
      published_shuffled: {repeats: 2}
      leak_free_shuffled: {repeats: 2}
    # vary: {pipelines.Paper.steps.fill.strategy: [mean, median]}  # what the paper leaves unstated
    paper:
      citation: ""
      claims:
        # - {claim: It reaches an accuracy of 93%, method: Paper, metric: accuracy, value: 0.93}
