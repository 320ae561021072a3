% Five objects, as three models see them. Scores are in thousandths.
predicts("dusk", "bus", 1).   score("dusk", "bus", 1, 800).

predicts("noon", "car", 1).   score("noon", "car", 1, 900).
predicts("noon", "car", 2).   score("noon", "car", 2, 850).
predicts("noon", "car", 3).   score("noon", "car", 3, 700).

predicts("rain", "bus", 3).   score("rain", "bus", 3, 200).
predicts("rain", "bus", 4).   score("rain", "bus", 4, 950).
predicts("rain", "bus", 5).   score("rain", "bus", 5, 600).
