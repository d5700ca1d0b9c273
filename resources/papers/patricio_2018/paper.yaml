citation: Patrício et al. 2018, doi:10.1186/s12885-017-3877-1
caveat: >-
  The pipeline was read from the paper's abstract alone. We assume an RBF SVM with the library's
  defaults, scaled within each of 100 stratified 70-30 splits. The abstract doesn't say how the four
  features were chosen, so the claim is judged twice: with the four taken as given, and with four
  chosen from all nine by a forest.
claims:
  - claim: An SVM on glucose, resistin, age and BMI reaches an AUC of 0.87 to 0.91
    method: Four named
    metric: auc
    value: [0.87, 0.91]
  - claim: It does so if the four were chosen on these patients
    method: Four chosen
    metric: auc
    value: [0.87, 0.91]
