//go:build linux

package pose

// stretchContrast raises the contrast of a dim or hazy input, in which the network would see
// nobody. It goes by a sample of the green values, without the black around the picture and
// without 2% at each end.
func stretchContrast(input []float32) {
	// enoughRange is the share of the way from black to white at which an input is left as it is.
	// Beyond mostGain there is only noise.
	const enoughRange, mostGain, everyPixels = 0.7, 24, 7
	var counts [256]int
	samples := 0
	for i := 1; i < len(input); i += 3 * everyPixels {
		if input[i] > -1 {
			counts[min(int((input[i]+1)*127.5), 255)]++
			samples++
		}
	}
	if samples == 0 {
		return
	}
	level := func(rank int) float32 {
		value := 0
		for seen := counts[0]; seen <= rank; seen += counts[value] {
			value++
		}
		return float32(value)/127.5 - 1
	}
	low, high := level(samples/50), level(samples-1-samples/50)+1/127.5
	gain := min(2*enoughRange/(high-low), mostGain)
	if gain <= 1 {
		return
	}
	// Stretching about this level takes both ends the same share of their way to black and white.
	pivot := low + (high-low)*(low+1)/(2-(high-low))
	for i, v := range input {
		input[i] = max(-1, min(pivot+(v-pivot)*gain, 1))
	}
}
