# The figures are those printed in Zhang et al., 2025 (arXiv 2501.03226).
title: "BoostStep, table 5: what retrieves the example"
model: gpt-4o
judge: gpt-4o-mini
rows:
  path:
    options: { strategy: booststep, query: path }
    paper: { amc12: 56.5, amc10_published: 58.1, math500: 73.8, mathvision: 31.7 }
  pre-step:
    options: { strategy: booststep, query: previous_step }
    paper: { amc12: 57.2, amc10_published: 56.7, math500: 74.0, mathvision: 31.0 }
  first-try:
    options: { strategy: booststep, query: first_try }
    paper: { amc12: 63.0, amc10_published: 60.4, math500: 76.4, mathvision: 35.2 }
