% Three models. All see a cat at 0, two see a weaker cat at 1, which lies inside it, and one a dog.
detects(("a"; "b"; "c"), "cat", 0).  score(("a"; "b"; "c"), "cat", 0, 900).
detects(("a"; "b"), "cat", 1).       score(("a"; "b"), "cat", 1, 900).
detects("a", "dog", 2).              score("a", "dog", 2, 600).
inside(1, 0, 950).
on_image(0..2, 1).

% Only the vote counts here, so that a score is the mean of the beliefs.
weight(several_models_have_a_say, 0).
weight(the_models_are_surer_than_their_vote, 0).
weight(another_of_its_class_is_here, 0).
