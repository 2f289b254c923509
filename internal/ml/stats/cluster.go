package stats

import "gonum.org/v1/gonum/stat/distuv"

// Cluster counts trials that may depend on each other, as those of one project do.
type Cluster struct{ Successes, Trials float64 }

// Pooled estimates the share of successes over all clusters, of which it takes only the clusters to be independent. As
// Korn and Graubard do, it asks how many independent trials would give the variance that is seen between clusters. The
// interval is Wilson's for that many, so it is never narrower than his, and equals it for one cluster.
func Pooled(clusters []Cluster) Estimate {
	var successes, trials, count, squares float64
	for _, c := range clusters {
		if c.Trials > 0 {
			successes, trials, count = successes+c.Successes, trials+c.Trials, count+1
		}
	}
	if trials == 0 {
		return Wilson(0, 0)
	}
	share := successes / trials
	for _, c := range clusters {
		squares += (c.Successes - share*c.Trials) * (c.Successes - share*c.Trials)
	}
	if count > 1 && squares > 0 {
		variance := squares / (trials * trials) * count / (count - 1)
		t := distuv.StudentsT{Sigma: 1, Nu: count - 1}.Quantile(upperTail)
		trials = min(trials, share*(1-share)/variance*(z/t)*(z/t))
	}
	return wilson(share, trials)
}
