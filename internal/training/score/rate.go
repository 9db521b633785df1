package score

import "gonum.org/v1/gonum/mathext"

// rateInterval returns the exact 95% interval of a Poisson rate (Garwood's), from a count in so
// many hours. With no hours it returns zeros.
func rateInterval(count int, hours float64) (interval [2]float64) {
	const tail = 0.025
	if count > 0 {
		interval[0] = ratio(mathext.GammaIncRegInv(float64(count), tail), hours)
	}
	interval[1] = ratio(mathext.GammaIncRegInv(float64(count+1), 1-tail), hours)
	return interval
}
