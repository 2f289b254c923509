package neural

import (
	"fmt"
	"time"
)

// Schedule says how to train.
type Schedule struct {
	// Epochs is the most passes over the examples, and Batch the number of places in a batch.
	Epochs, Batch int
	// Decay is L2 weight decay: that share of each weight is added to its gradient, which is a mean over Batch.
	Rate, Decay float64
	Seed        uint64
	// Anneal raises the rate from 0 over the first updates, and lowers it linearly to the end of the last epoch.
	// Otherwise it is halved whenever the validation loss stalls.
	Anneal bool
	// Init, unless nil, has the weights to start from.
	Init []Weight
	// MaxUpdates, unless 0, ends training after so many batches.
	MaxUpdates int
	// MaxTime, unless 0, ends training after so long, counting the runs that this one resumes.
	MaxTime time.Duration
	// Checkpoint, unless empty, is the file that lets a stopped run go on. It is left for the caller to remove.
	Checkpoint string
	// Identity stands for the data and settings. A checkpoint with another is refused.
	Identity uint64
	Log      func(line string)
}

const (
	// solvedLoss leaves nothing worth learning: the right answer has a probability of about 97%.
	solvedLoss = 0.03
	// The rate is halved when the validation loss has not fallen by leastGain in both so many epochs and
	// so many updates. The next such pause after maxHalvings ends training.
	leastGain      = 0.01
	patientEpochs  = 2
	patientUpdates = 100
	maxHalvings    = 2
	// warmUp is the share of an annealed run in which the rate rises, and leastRate the share of it that always stays.
	warmUp, leastRate = 0.05, 0.02
)

// rate falls over the last third of the time allowed, so that a run that is cut short ends settled.
func (t *trainer) rate() float64 {
	share := 1.0
	if t.Anneal {
		done := float64(t.Examples) / float64(t.Epochs*len(t.train.Sizes))
		if t.MaxUpdates > 0 {
			done = max(done, float64(t.Updates)/float64(t.MaxUpdates))
		}
		share = min(done/warmUp, (1-done)/(1-warmUp))
	}
	if t.MaxTime > 0 {
		share = min(share, 3*(1-float64(t.Elapsed)/float64(t.MaxTime)))
	}
	return t.CurrentRate * max(share, leastRate)
}

// limit names the limit of the schedule that is reached, if any is.
func (t *trainer) limit() string {
	switch {
	case t.Updates == 0:
	case t.MaxTime > 0 && t.Elapsed >= t.MaxTime:
		return "time ran out"
	case t.MaxUpdates > 0 && t.Updates >= t.MaxUpdates:
		return "the last update is done"
	case t.Epoch >= t.Epochs:
		return "the last epoch is done"
	}
	return ""
}

// judge keeps the best weights, slows down when they stop getting better, and says why to stop, if it is time.
func (t *trainer) judge(loss float64) string {
	if loss < t.BestLoss*(1-leastGain) {
		t.GainEpoch, t.GainUpdate = t.Epoch, t.Updates
	}
	if loss < t.BestLoss {
		t.BestLoss, t.best = loss, t.adam.values()
	}
	stalled := !t.Anneal && t.Epoch-t.GainEpoch >= patientEpochs && t.Updates-t.GainUpdate >= patientUpdates
	switch {
	case t.best == nil:
		panic(errDiverged)
	case loss < solvedLoss:
		return "the validation examples are solved"
	case stalled && t.Halvings == maxHalvings:
		return "the validation loss stopped falling"
	case t.limit() != "":
		return t.limit()
	case stalled:
		t.CurrentRate /= 2
		t.GainEpoch, t.GainUpdate, t.Halvings = t.Epoch, t.Updates, t.Halvings+1
		t.adam.setValues(t.best)
		t.Log(fmt.Sprintf("back to the best weights, at the rate %.2g", t.CurrentRate))
	}
	return ""
}
