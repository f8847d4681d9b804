"""What a feature is, the forms that most take, and the features that suit any condition."""
