citation: Chicco and Jurman 2021, doi:10.1109/ACCESS.2021.3057196
caveat: >-
  The pipeline was read from the authors' released code (davidechicco/hepatitis_C_virus, aa8f97da)
  and not from the paper's text, so these findings are about that code. It imputes on all rows,
  with the outcome among the columns, and then ranks the features on the training rows. Our
  imputation is by regression where the authors' draws a matching patient's value.
claims:
  - claim: A forest on the top two features reaches an MCC of 0.810
    method: Forest
    metric: mcc
    value: 0.810
