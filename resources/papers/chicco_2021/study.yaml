title: Hepatitis C from blood tests (Chicco and Jurman 2021)
cohort:
  source:
    path: clinical/hcv-binary.csv
    sha256: 8ce34705de0b290a6ba1e6de7fbe6a34093547992db391a47e3744cb69339be5
    url: https://raw.githubusercontent.com/davidechicco/hepatitis_C_virus/aa8f97daafdf3a5356789d3e8d53964bb393e6ad/data/hcvdat0_EDITED.csv
    credit: Blood donors and hepatitis C patients, Lichtinghagen et al. 2020.
  outcome: category_0healthy_1sick
  positive: 1
  features: [Age, Sex_1man_0woman, ALB, ALP, ALT, AST, BIL, CHE, CHOL, CREA, GGT, PROT]
pipelines:
  Forest:
    steps:
      fill: {use: "steps.py:ImputeWithOutcome"}
      rank: {use: "steps.py:TopByAccuracy", count: 2, trees: 500}
    classifier: {use: "sklearn.ensemble:RandomForestClassifier", n_estimators: 500}
schemes: [80-20-unstratified]
repeats: 50
protocols:
  published: {split_after: fill}
  leak_free:
  published_shuffled: {repeats: 5}
  leak_free_shuffled: {repeats: 5}
