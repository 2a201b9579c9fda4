# The figures are those printed in Zhang et al., 2025 (arXiv 2501.03226).
title: "BoostStep, table 1: seven benchmarks with Qwen2.5-Math-72B"
model: Qwen/Qwen2.5-Math-72B-Instruct
judge: gpt-4o-mini
rows:
  0-shot:
    options: { strategy: zero_shot }
    paper:
      math500: 83.0
      amc12: 67.4
      amc10_published: 67.7
      aqua: 84.6
      mathbench_college: 80.6
      mathbench_high: 82.0
      olympiadbench: 49.7
  few-shot:
    options: { strategy: few_shot }
    paper:
      math500: 83.8
      amc12: 67.4
      amc10_published: 66.8
      aqua: 85.0
      mathbench_college: 81.3
      mathbench_high: 82.7
      olympiadbench: 49.9
  BoostStep:
    options: { strategy: booststep }
    paper:
      math500: 85.2
      amc12: 69.2
      amc10_published: 69.6
      aqua: 86.6
      mathbench_college: 82.7
      mathbench_high: 84.7
      olympiadbench: 52.7
