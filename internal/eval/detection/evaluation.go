package detection

// Evaluation says where a detector's threshold and its baselines come from. Every field may be left empty.
type Evaluation struct {
	// Threshold is the user's own.
	Threshold *float64
	// Valid chooses the thresholds. ValidScores are the detector's scores for it, and ValidName names it.
	Valid       []Example
	ValidScores []float64
	ValidName   string
	// Train fits the baselines. Without it they are Fitted, which a model brings along, or else cross-validated.
	Train  []Example
	Fitted *Baselines
	Seed   uint64
}

// Report has a detector's figures beside those of the baselines.
type Report struct {
	Figures
	// ThresholdFrom and BaselinesFrom say where they come from.
	ThresholdFrom string    `json:"threshold_from"`
	Baselines     []Figures `json:"baselines"`
	BaselinesFrom string    `json:"baselines_from"`
	// CollapsedTo is the class that the detector gave to nearly every function, if it did.
	CollapsedTo string `json:"collapsed,omitempty"`
}

// Run measures a detector's own answers for the tested functions.
func (e Evaluation) Run(tested []Example, own Answers) Report {
	answers, thresholdFrom := e.decide(own)
	baselines, baselinesFrom := e.baselines(tested)
	r := Report{Figures: Measure(tested, answers), ThresholdFrom: thresholdFrom, BaselinesFrom: baselinesFrom}
	r.CollapsedTo = r.Collapsed()
	for _, baseline := range baselines {
		r.Baselines = append(r.Baselines, Measure(tested, baseline))
	}
	return r
}

func (e Evaluation) decide(own Answers) (answers Answers, from string) {
	switch {
	case e.Threshold != nil:
		return AnswersAt(own.Name, own.Scores, *e.Threshold), "--threshold"
	case e.Valid != nil:
		return AnswersAt(own.Name, own.Scores, max(Threshold(e.Valid, e.ValidScores), 0)), e.ValidName
	case e.Fitted != nil:
		return own, "the model's validation data"
	case own.Threshold == nil:
		return own, "the predictions' own labels"
	}
	return own, "the default, for want of --valid"
}

func (e Evaluation) baselines(tested []Example) (answers []Answers, from string) {
	switch {
	case e.Train != nil:
		train, valid := e.Train, e.Valid
		if valid == nil {
			train, valid = HoldOut(train, func(f Example) Example { return f })
		}
		return FitBaselines(train, valid, e.Seed).Answers(tested), "--trained-on"
	case e.Fitted == nil:
		return CrossValidatedBaselines(tested, e.Seed), "cross-validation on these functions, which favours them"
	}
	fitted := *e.Fitted
	if e.Valid != nil {
		fitted.Tune(e.Valid)
	}
	return fitted.Answers(tested), "the model's training data"
}

// Warnings says what makes the figures mean less than they seem to.
func (r Report) Warnings() []string {
	if r.TruePositives+r.FalseNegatives == 0 || r.FalsePositives+r.TrueNegatives == 0 {
		return []string{"the functions are all of one class, so most figures mean nothing"}
	}
	if r.CollapsedTo != "" {
		return []string{CollapseWarning(r.CollapsedTo)}
	}
	return nil
}

// CollapseWarning tells the user of a detector that gives one class for everything.
func CollapseWarning(class string) string {
	return "the detector has collapsed to one class: it calls nearly every function " + class
}
