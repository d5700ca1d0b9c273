title: Diabetes in the Pima table (Hasan et al. 2020)
cohort:
  source:
    path: clinical/pima.csv
    sha256: 698c203a14aa31941d2251175330c9199f3ccdb31597abbba2a3e35416257a72
    url: https://raw.githubusercontent.com/plotly/datasets/0c447c47b757ad74edecab31f0d72f849d2e67c2/diabetes.csv
    credit: The Pima Indians diabetes table, Smith et al. 1988.
  outcome: Outcome
  positive: 1
  # A zero means missing in five of these. It is kept, since the authors' first step sees it.
  columns:
    Pregnancies: {type: number}
    Glucose: {type: number}
    BloodPressure: {type: number}
    SkinThickness: {type: number}
    Insulin: {type: number}
    BMI: {type: number}
    DiabetesPedigreeFunction: {type: number}
    Age: {type: number}
pipelines:
  XGBoost:
    steps:
      outliers: {use: "steps.py:InsideFences"}
      fill:
        use: "steps.py:FillZeros"
        columns: [Glucose, BloodPressure, SkinThickness, Insulin, BMI]
        by_outcome: true
      keep:
        use: "steps.py:Keep"
        columns: [Pregnancies, Glucose, SkinThickness, Insulin, BMI, Age]
    classifier: {use: "xgboost:XGBClassifier"}
    search:
      min_child_weight: [1, 5, 10]
      gamma: [0.5, 1, 1.5, 2, 5]
      subsample: [0.5, 1]
      colsample_bytree: [0.6, 0.8, 1]
      max_depth: [3, 4, 5]
    search_metric: auc
    search_sample: 10
schemes: [5-fold]
repeats: 2
protocols:
  published: {split_after: fill, tune_before_split: false}  # The authors' grid is nested.
  leak_free:
  published_shuffled: {repeats: 1}
  leak_free_shuffled: {repeats: 1}
# A model that learns from zeros filled by outcome is at a loss when new patients' can't be.
vary:
  pipelines.XGBoost.steps.fill.by_outcome: [true, false]
