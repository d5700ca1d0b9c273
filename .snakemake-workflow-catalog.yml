usage:
  software-stack-deployment:
    conda: false
  report: true
