# The figures are those printed in Zhang et al., 2025 (arXiv 2501.03226).
title: "BoostStep, table 2: benchmarks with images"
model: gpt-4o
judge: gpt-4o-mini
rows:
  0-shot:
    options: { strategy: zero_shot }
    paper: { mathvision: 30.6, mathverse: 53.2 }
  few-shot:
    options: { strategy: few_shot }
    paper: { mathvision: 28.7, mathverse: 53.2 }
  BoostStep:
    options: { strategy: booststep }
    paper: { mathvision: 35.2, mathverse: 54.2 }
