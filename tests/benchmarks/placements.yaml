# The designs that lookahead's defaults were chosen from. See docs/results.md.
tasks: [booststep_file]
limit: 120
options: { bank: math_train, max_tokens: 1280, judge_model: none }
rows:
  zero_shot: { options: { strategy: zero_shot } }
  lexical: { options: { strategy: lookahead, retriever: lexical } }
  tfidf: { options: { strategy: lookahead, retriever: tfidf } }
  disagree: { options: { strategy: placements.py:WhereSamplesDisagree } }
  long: { options: { strategy: placements.py:WhereItIsLong } }
