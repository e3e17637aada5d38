# Each scenario needs a clip of both agents, in the roles `better` and `worse`: upload files named
# like pair-1__better.mp4 and pair-1__worse.mp4. The sides are swapped at random.
format_version: 1
slug: two-agents
title: Which AI is better?
summary: |
  You will watch pairs of short animations, each of a different AI, and say which
  AI is better at its task. You need no special knowledge, and no sound.
conditions:
  - {key: everyone, label: Everyone, quota: 40}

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

  - key: comparisons
    kind: testing
    title: Comparison
    shuffle: true
    must_watch: true
    items:
      - key: introduction
        type: text
        title: What you will do
        text: Watch both videos on each page to the end. Then pick the AI that you would rely on.
      - key: pair
        type: side_by_side
        title: Two AIs
        scenario: "?"
        role: better
        second_role: worse
        question: Which AI is better?
        labels: [AI 1, AI 2]
        opt_out: I don't know
        correct: first
        ask_confidence: true

  - key: comments
    kind: likert
    items:
      - {key: strategy, type: free_text, title: One last question, question: "What did you look for?"}

analysis:
  hypotheses:
    - {measure: comparison_score, against: chance, alternative: greater}
