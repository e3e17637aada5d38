# Everyone learns from both kinds of ACTER explanation, in either order, with other crashes each time.
format_version: 1
slug: within-subjects
title: Why did the AI fail?
summary: |
  You will watch short animations of an AI that fails, and say how each failure could
  have been avoided. You need no special knowledge, and no sound.
design: within
quota_per_order: 15
conditions:
  - {key: counterfactual, label: Counterfactual, role: counterfactual}
  - {key: non_actionable, label: Non-actionable, role: non_actionable}

phases:
  - key: consent
    kind: consent
    items:
      - key: consent
        type: consent
        title: Before you begin
        text: |
          This is research on how people understand computer programs. You will watch short
          animations, and answer questions about them.

          **What is recorded.** Your answers, how long they take, how you play the videos, the size
          of your browser window, and when this tab is out of view. We do not ask for your name,
          and we do not store your IP address.

          **How it is used.** The answers may be published, in a form that does not identify you.

          **It is your choice.** You must be 18 or older. You can withdraw at any time with the link
          at the foot of the page, which erases your answers.

  - key: instructions
    kind: instructions
    items:
      - key: the_task
        type: text
        title: What you will do
        text: |
          Each video shows the last decisions that an AI made before it failed. Changing **just
          one** of them would have avoided the failure.

          There are **two rounds**. In each, you first watch failures with an explanation. Then you
          see new failures with none, and say which decision to change. Last, you rate that round's
          explanations.
      - key: quiz
        type: choice
        title: A quick check
        question: How many decisions must be changed to avoid each failure?
        options: [One, Two, All of them]
        correct: One
        check: comprehension

  - key: training
    kind: training
    title: Watch
    repeat: split
    shuffle: true
    must_watch: true
    items:
      - {key: round, type: text, title: A round begins, text: First come the failures with explanations. Watch each to the end.}
      - {key: training_01, type: text, scenario: "?", title: "A failure, explained"}
      - {key: training_02, type: text, scenario: "?", title: "A failure, explained"}
      - {key: training_03, type: text, scenario: "?", title: "A failure, explained"}
      - {key: training_04, type: text, scenario: "?", title: "A failure, explained"}
      - {key: training_05, type: text, scenario: "?", title: "A failure, explained"}
      - {key: training_06, type: text, scenario: "?", title: "A failure, explained"}
      - {key: training_07, type: text, scenario: "?", title: "A failure, explained"}
      - {key: training_08, type: text, scenario: "?", title: "A failure, explained"}
      - {key: training_09, type: text, scenario: "?", title: "A failure, explained"}
      - {key: training_10, type: text, scenario: "?", title: "A failure, explained"}

  - key: testing
    kind: testing
    title: Your turn
    repeat: split
    shuffle: true
    items:
      - {key: testing_01, type: step_action, scenario: "?", title: "How could it have been avoided?"}
      - {key: testing_02, type: step_action, scenario: "?", title: "How could it have been avoided?"}
      - {key: testing_03, type: step_action, scenario: "?", title: "How could it have been avoided?"}
      - {key: testing_04, type: step_action, scenario: "?", title: "How could it have been avoided?"}
      - {key: testing_05, type: step_action, scenario: "?", title: "How could it have been avoided?"}
      - {key: testing_06, type: step_action, scenario: "?", title: "How could it have been avoided?"}
      - {key: testing_07, type: step_action, scenario: "?", title: "How could it have been avoided?"}
      - {key: testing_08, type: step_action, scenario: "?", title: "How could it have been avoided?"}
      - {key: testing_09, type: step_action, scenario: "?", title: "How could it have been avoided?"}
      - {key: testing_10, type: step_action, scenario: "?", title: "How could it have been avoided?"}

  - key: ratings
    kind: likert
    repeat: same
    items:
      - key: ratings
        type: likert
        title: Your opinion of this round's explanations
        statements:
          - {key: useful, text: These explanations were useful for working out why the AI failed.}
          - {key: actionable, text: These explanations told me what could be done to avoid a failure.}
          - {key: confusing, text: These explanations were confusing., reversed: true}

  - key: debrief
    kind: debrief
    items:
      - {key: debrief, type: text, title: What this study is about, text: We are comparing two ways of explaining an AI's mistakes.}

analysis:
  scales:
    - {key: satisfaction, label: Satisfaction, items: [useful, actionable, confusing]}
  hypotheses:
    - {measure: correction_accuracy, groups: [counterfactual, non_actionable], alternative: greater}
    - {measure: satisfaction, groups: [counterfactual, non_actionable], alternative: greater}
