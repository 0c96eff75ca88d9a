package scan

import "testing"

func TestScoreAsPeopleSaveIt(t *testing.T) {
	for text, want := range map[string]float64{" 9.8": 9.8, "9,8": 9.8, "98": 9.8, "９．８": 9.8, "n/a": 0, "NaN": 0, "": 0} {
		if got := Score(text); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
