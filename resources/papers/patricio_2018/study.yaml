title: Breast cancer from blood tests (Patrício et al. 2018)
cohort:
  source:
    path: clinical/coimbra.csv
    sha256: fa5fd8bfb1530164f286aa9a2c451343f58a7e82b68e4dfd7780fabc93d2e411
    url: https://raw.githubusercontent.com/machezero/Breast-Cancer-Classification/2cf1d3994ba1e9f9301bb0a2f02c17e38c31a71a/dataR2.csv
    credit: The Breast Cancer Coimbra table, Patrício et al. 2018.
  outcome: Classification
  positive: 2
pipelines:
  Four named:
    features: [Glucose, Resistin, Age, BMI]
    steps:
      scale: {use: "sklearn.preprocessing:StandardScaler"}
    classifier: {use: "sklearn.svm:SVC"}
  # The four may have been chosen on all patients. This chooses four of the nine by a forest.
  Four chosen:
    steps:
      choose:
        use: "sklearn.feature_selection:SelectFromModel"
        estimator: {use: "sklearn.ensemble:RandomForestClassifier"}
        max_features: 4
        threshold: -.inf
      scale: {use: "sklearn.preprocessing:StandardScaler"}
    classifier: {use: "sklearn.svm:SVC"}
schemes: [70-30]
repeats: 100
repeats_per_job: 50
protocols:
  published: {split_after: choose}
  leak_free:
  published_shuffled: {repeats: 20}
  leak_free_shuffled: {repeats: 20}
