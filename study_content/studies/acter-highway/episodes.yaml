# The episodes that this command chooses. The demo searches, verifies and renders only these.
#   studyplatform explain acter --agent highway-dqn --episodes 100000 --training 10 --testing 10 --out DIR
agent: highway-dqn
seeds:
  training-01: 4769
  training-02: 8439
  training-03: 23693
  training-04: 24026
  training-05: 42909
  training-06: 65022
  training-07: 81314
  training-08: 85348
  training-09: 85568
  training-10: 87241
  testing-01: 24884
  testing-02: 29604
  testing-03: 36997
  testing-04: 51210
  testing-05: 55142
  testing-06: 71112
  testing-07: 74001
  testing-08: 87258
  testing-09: 95680
  testing-10: 99864
