citation: Yan et al. 2020, doi:10.1038/s42256-020-0180-7
setting: on last samples
caveat: >-
  The rule was read from the authors' released code (HAIRLAB/Pre_Surv_COVID_19, c5befb16) and not
  from the paper's text, so these findings are about that code. It takes each test's last value
  before death or discharge. The 110 test patients were properly held out.
  A second study gives the rule each patient's first day instead.
claims:
  - claim: The rule's accuracy on the test patients is over 0.90
    scheme: external
    metric: accuracy
    value: 0.90
