# The user study of the ACTER paper (Gajcin and Dusparic, arXiv 2402.06503), newly worded.
format_version: 1
slug: acter-highway
title: Why did the self-driving car crash?
summary: |
  In this study you will watch short animations of a self-driving car that crashes, and say how
  each crash could have been avoided.

  - It takes about **15 minutes**.
  - You need no knowledge of driving or of computers, and no sound.
  - Every page is saved. If you are interrupted, open your link again to carry on.

conditions:
  - {key: counterfactual, label: Counterfactual, role: counterfactual, quota: 30}
  - {key: non_actionable, label: Non-actionable, role: non_actionable, quota: 30}

phases:
  - key: consent
    kind: consent
    items:
      - key: consent
        type: consent
        title: Before you begin
        # Before a real run, put your ethics board's wording and your contact details here.
        text: |
          This is research on how people understand the mistakes of computer programs.

          **What you will do.** You will watch simple animations of cars seen from above, answer
          questions about them and give your opinion. The cars collide, but no people are shown.

          **What is recorded.** Your answers, how long they take, how you play the videos, the size
          of your browser window, and when this tab is out of view. We do not ask for your name,
          and we do not store your IP address.

          **How it is used.** The answers may be published, in a form that does not identify you.

          **It is your choice.** You must be 18 or older. You can withdraw at any time with the link
          at the foot of the page, which erases your answers.

  - key: introduction
    kind: instructions
    title: Instructions
    items:
      - key: the_task
        type: text
        title: How the car drives
        text: |
          You will see a highway from above, with all cars driving up the picture. The **yellow car
          marked AI** is driven by an AI (artificial intelligence). The blue cars are other traffic.

          Once a second, the AI makes one of five **decisions**:

          | Decision | What the car does |
          |---|---|
          | Move left | Changes to the next lane on the left |
          | Carry on | Keeps to its lane and its chosen speed |
          | Move right | Changes to the next lane on the right |
          | Speed up | Goes faster, up to 108 km/h |
          | Slow down | Goes slower, down to 72 km/h |

          Some decisions have **no effect**, such as “Move left” in the leftmost lane. The car then
          simply carries on.

          Each video shows the **last five decisions before a crash**, a little slowed down. They are
          numbered and named beside the road. Every time, changing **just one** of the five would
          have avoided the crash.

          Please watch each video to the end. If you cannot see one, read the description under it.
      - key: quiz_car
        type: choice
        title: A quick check
        question: Which car drives itself?
        options:
          - The blue car nearest the top
          - The yellow car marked AI
          - All of the cars
        correct: The yellow car marked AI
        check: comprehension

  - key: briefing_counterfactual
    kind: instructions
    title: Instructions
    conditions: [counterfactual]
    items:
      - key: explanations_counterfactual
        type: text
        title: What you will see
        text: |
          In **part 1** you will watch ten crashes, each with an explanation. It shows which decision
          was at fault, and what the car should have done instead.

          - On the left you see what happened. The video stops for a moment at the decision that was
            a **mistake**.
          - On the right you see **what would have happened** if that one decision had been changed.

          Watch closely. In **part 2** you will see ten new crashes with no explanation, and you will
          say which decision to change, and to what. In **part 3** you will rate the explanations.

          You can replay any video, or go through it one decision at a time with the Step buttons.
      - key: quiz_counterfactual
        type: choice
        title: A quick check
        question: What will you see on the right of each video in part 1?
        options:
          - The view through the car's windscreen
          - What would have happened with one decision changed
          - A map of the car's whole journey
        correct: What would have happened with one decision changed
        check: comprehension

  - key: briefing_non_actionable
    kind: instructions
    title: Instructions
    conditions: [non_actionable]
    items:
      - key: explanations_non_actionable
        type: text
        title: What you will see
        text: |
          In **part 1** you will watch ten crashes, each with an explanation. It shows which decision
          was at fault.

          - On the left you see what happened. The video stops for a moment at the decision that was
            a **mistake**.
          - On the right you see **what went wrong**: the number and the name of that one decision.

          Watch closely. In **part 2** you will see ten new crashes with no explanation, and you will
          say which decision to change, and to what. In **part 3** you will rate the explanations.

          You can replay any video, or go through it one decision at a time with the Step buttons.
      - key: quiz_non_actionable
        type: choice
        title: A quick check
        question: What will you see on the right of each video in part 1?
        options:
          - The view through the car's windscreen
          - The number and name of the decision that went wrong
          - A map of the car's whole journey
        correct: The number and name of the decision that went wrong
        check: comprehension

  - key: training
    kind: training
    title: Part 1
    shuffle: true
    must_watch: true
    items:
      - key: training_01
        type: text
        scenario: training-01
        title: A crash, explained
        text: Watch the video to the end, as often as you like. Continue when you can see how the crash came about.
      - key: training_02
        type: text
        scenario: training-02
        title: A crash, explained
        text: Watch the video to the end, as often as you like. Continue when you can see how the crash came about.
      - key: training_03
        type: text
        scenario: training-03
        title: A crash, explained
        text: Watch the video to the end, as often as you like. Continue when you can see how the crash came about.
      - key: training_04
        type: text
        scenario: training-04
        title: A crash, explained
        text: Watch the video to the end, as often as you like. Continue when you can see how the crash came about.
      - key: training_05
        type: text
        scenario: training-05
        title: A crash, explained
        text: Watch the video to the end, as often as you like. Continue when you can see how the crash came about.
      - key: training_06
        type: text
        scenario: training-06
        title: A crash, explained
        text: Watch the video to the end, as often as you like. Continue when you can see how the crash came about.
      - key: training_07
        type: text
        scenario: training-07
        title: A crash, explained
        text: Watch the video to the end, as often as you like. Continue when you can see how the crash came about.
      - key: training_08
        type: text
        scenario: training-08
        title: A crash, explained
        text: Watch the video to the end, as often as you like. Continue when you can see how the crash came about.
      - key: training_09
        type: text
        scenario: training-09
        title: A crash, explained
        text: Watch the video to the end, as often as you like. Continue when you can see how the crash came about.
      - key: training_10
        type: text
        scenario: training-10
        title: A crash, explained
        text: Watch the video to the end, as often as you like. Continue when you can see how the crash came about.

  - key: testing
    kind: testing
    title: Part 2
    shuffle: true
    must_watch: true
    items:
      - key: testing_introduction
        type: text
        title: Now it is your turn
        text: |
          You will see ten new crashes, with no explanation. In each of them, changing **one** decision
          would have avoided the crash, while the other four stay as they were.

          For each crash:

          1. Pick the decision that you would change. The video then shows that moment.
          2. Pick what the car should have done instead.
          3. Say how sure you are.

          Some are hard, so give your best guess. You will not be told whether you were right.
      - {key: testing_01, type: step_action, scenario: testing-01, title: "How could it have been avoided?"}
      - {key: testing_02, type: step_action, scenario: testing-02, title: "How could it have been avoided?"}
      - key: attention_1
        type: choice
        title: A question without a video
        question: To show that you are paying attention, choose “Move right”.
        options: [Move left, Carry on, Move right, Speed up, Slow down]
        correct: Move right
        check: attention
      - {key: testing_03, type: step_action, scenario: testing-03, title: "How could it have been avoided?"}
      - {key: testing_04, type: step_action, scenario: testing-04, title: "How could it have been avoided?"}
      - {key: testing_05, type: step_action, scenario: testing-05, title: "How could it have been avoided?"}
      - key: attention_2
        type: choice
        title: A question without a video
        question: To show that you are paying attention, choose “Speed up”.
        options: [Move left, Carry on, Move right, Speed up, Slow down]
        correct: Speed up
        check: attention
      - {key: testing_06, type: step_action, scenario: testing-06, title: "How could it have been avoided?"}
      - {key: testing_07, type: step_action, scenario: testing-07, title: "How could it have been avoided?"}
      - {key: testing_08, type: step_action, scenario: testing-08, title: "How could it have been avoided?"}
      - key: attention_3
        type: choice
        title: A question without a video
        question: To show that you are paying attention, choose “Carry on”.
        options: [Move left, Carry on, Move right, Speed up, Slow down]
        correct: Carry on
        check: attention
      - {key: testing_09, type: step_action, scenario: testing-09, title: "How could it have been avoided?"}
      - {key: testing_10, type: step_action, scenario: testing-10, title: "How could it have been avoided?"}

  - key: ratings
    kind: likert
    title: Part 3
    items:
      - key: ratings
        type: likert
        title: Your opinion of the explanations
        text: Think back to the explanations in **part 1**. How far do you agree with each statement?
        statements:
          - key: useful
            text: The explanations were useful for working out why the car crashed.
          - key: satisfying
            text: I was satisfied with the explanations.
          - key: detailed
            text: The explanations gave enough detail.
          - key: complete
            text: The explanations left out nothing that I needed to know.
          - key: actionable
            text: The explanations told me what could be done to avoid a crash.
          - key: reliable
            text: I could rely on the explanations from one crash to the next.
          - key: trustworthy
            text: I trust what the explanations told me.
          - key: confidence
            text: After the explanations, I am confident that I understand how the car behaves.

  - key: debrief
    kind: debrief
    items:
      - key: debrief
        type: text
        title: What this study is about
        text: |
          We are comparing two ways of explaining an AI's mistakes, and you were given one of them
          at random. We want to know whether either helps people to find and correct such mistakes,
          and which one people prefer.

          The crashes came from a simple simulation, and the AI was chosen because it sometimes
          fails. They say nothing about real self-driving cars. Please do not discuss the study with
          anyone who may still take it.

recruitment:
  recruiter: open
  attention_failures_to_exclude: 2
  record_quality_signs: true

analysis:
  alpha: 0.05
  correction: holm
  scales:
    - key: satisfaction
      label: Overall satisfaction
      items: [useful, satisfying, detailed, complete, actionable, reliable, trustworthy]
  # Does feeling that one understands the car go with being able to correct it?
  calibrations:
    - {key: understanding, confidence: [confidence], correct: [correction_accuracy]}
  hypotheses:
    - {measure: identification_accuracy, groups: [counterfactual, non_actionable], alternative: greater, family: performance}
    - {measure: correction_accuracy, groups: [counterfactual, non_actionable], alternative: greater, family: performance}
    - {measure: useful, groups: [counterfactual, non_actionable], alternative: greater, family: ratings}
    - {measure: satisfying, groups: [counterfactual, non_actionable], alternative: greater, family: ratings}
    - {measure: detailed, groups: [counterfactual, non_actionable], alternative: greater, family: ratings}
    - {measure: complete, groups: [counterfactual, non_actionable], alternative: greater, family: ratings}
    - {measure: actionable, groups: [counterfactual, non_actionable], alternative: greater, family: ratings}
    - {measure: reliable, groups: [counterfactual, non_actionable], alternative: greater, family: ratings}
    - {measure: trustworthy, groups: [counterfactual, non_actionable], alternative: greater, family: ratings}
    - {measure: confidence, groups: [counterfactual, non_actionable], alternative: greater, family: ratings}
