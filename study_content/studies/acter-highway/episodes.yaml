# The episodes that this command chooses. The demo searches, verifies and renders only these.
#   studyplatform explain acter --agent highway-dqn --episodes 100000 --training 10 --testing 10 --out DIR
agent: highway-dqn
seeds:
  training-01: 4769
  training-02: 20502
  training-03: 23693
  training-04: 24884
  training-05: 50935
  training-06: 51210
  training-07: 52786
  training-08: 85348
  training-09: 91188
  training-10: 91912
  testing-01: 13790
  testing-02: 24026
  testing-03: 29604
  testing-04: 36997
  testing-05: 45668
  testing-06: 57126
  testing-07: 59368
  testing-08: 66179
  testing-09: 87241
  testing-10: 87258
