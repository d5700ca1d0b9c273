citation: Chicco and Jurman 2020, doi:10.1186/s12911-020-1023-5
caveat: >-
  The pipelines were read from the authors' released code
  (davidechicco/cardiovascular_heart_disease, b09e279e) and not from the paper's text, so these
  findings are about that code. The forest takes the 11 baseline columns. The regression also takes
  the month in which follow-up ended, as the paper states openly. That month is known only after
  the outcome, so leak-free the regression goes without it.
claims:
  - {claim: The forest reaches an MCC of 0.384, method: Forest, metric: mcc, value: 0.384}
  - {claim: The forest reaches an accuracy of 0.740, method: Forest, metric: accuracy, value: 0.740}
  - {claim: The forest reaches an AUC of 0.800, method: Forest, metric: auc, value: 0.800}
  - claim: The regression with the month of follow-up reaches an MCC of 0.616
    method: Regression
    metric: mcc
    value: 0.616
