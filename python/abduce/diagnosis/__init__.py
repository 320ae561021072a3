"""What is wrong with each model: abduced from how the models disagree, and put right."""
