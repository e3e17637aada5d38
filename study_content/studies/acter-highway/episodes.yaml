# The episodes that this command chooses. The demo searches, verifies and renders only these.
#   studyplatform explain acter --agent highway-dqn --episodes 100000 --training 10 --testing 10 --out DIR
agent: highway-dqn
seeds:
  training-01: 13790
  training-02: 24884
  training-03: 45668
  training-04: 50935
  training-05: 66179
  training-06: 67201
  training-07: 87241
  training-08: 87258
  training-09: 91188
  training-10: 91637
  testing-01: 4769
  testing-02: 5845
  testing-03: 23693
  testing-04: 36997
  testing-05: 46619
  testing-06: 51210
  testing-07: 51439
  testing-08: 52786
  testing-09: 57126
  testing-10: 85348
