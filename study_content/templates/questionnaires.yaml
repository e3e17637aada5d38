# Each phase is a questionnaire that admin can add to a study. The wording is our own, and has not
# been validated as an instrument: the report gives its reliability in your sample.
format_version: 1
slug: questionnaires
title: Ready-made questionnaires
phases:
  - key: explanation_ratings
    kind: likert
    items:
      - key: explanation_ratings
        type: likert
        title: Your opinion of the explanations
        text: Think back to the explanations that you saw. How far do you agree with each statement?
        shuffle_statements: true
        statements:
          - {key: understandable, text: The explanations helped me to see why the AI acted as it did.}
          - {key: useful, text: I had a use for what the explanations told me.}
          - {key: enough_detail, text: The explanations went into as much detail as I needed.}
          - {key: confusing, text: The explanations left me more confused than before., reversed: true}
          - {key: predictable, text: I could now tell what the AI would do in a new situation.}
          - {key: actionable, text: The explanations showed me what could be done differently.}
          - {key: believable, text: I believe what the explanations told me.}
          - {key: effortful, text: Following the explanations was hard work., reversed: true}

  - key: demographics
    kind: likert
    title: About you
    items:
      - {key: age, type: number, question: "How old are you, in years?", minimum: 18, maximum: 120, required: false}
      - key: gender
        type: choice
        question: How do you describe your gender?
        options: [Woman, Man, Non-binary, In another way]
        opt_out: Prefer not to say
      - key: education
        type: choice
        question: What is the highest level of education that you have completed?
        options: [None or primary school, Secondary school, Vocational training, A first degree, A higher degree]
        opt_out: Prefer not to say
      - key: ai_experience
        type: choice
        question: How much do you know about artificial intelligence?
        options:
          - Nothing or very little
          - I have read or heard about how it works
          - I have taken a course in it
          - I build it or do research on it
        opt_out: Prefer not to say

analysis:
  demographics: [age, gender, education, ai_experience]
