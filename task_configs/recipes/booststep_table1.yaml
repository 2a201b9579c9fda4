# The figures are those printed in Zhang et al., 2025 (arXiv 2501.03226).
title: "BoostStep, table 1: seven benchmarks with GPT-4o"
model: gpt-4o
judge: gpt-4o-mini
rows:
  0-shot:
    options: { strategy: zero_shot }
    paper:
      math500: 73.4
      amc12: 53.6
      amc10_published: 55.8
      aqua: 81.1
      mathbench_college: 80.0
      mathbench_high: 77.3
      olympiadbench: 40.6
  few-shot:
    options: { strategy: few_shot }
    paper:
      math500: 73.8
      amc12: 56.5
      amc10_published: 56.7
      aqua: 83.9
      mathbench_college: 80.7
      mathbench_high: 79.3
      olympiadbench: 39.3
  BoostStep:
    options: { strategy: booststep }
    paper:
      math500: 76.4
      amc12: 63.0
      amc10_published: 60.4
      aqua: 85.4
      mathbench_college: 82.0
      mathbench_high: 84.0
      olympiadbench: 43.3
