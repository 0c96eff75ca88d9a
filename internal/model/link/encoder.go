package link

import (
	"math/rand/v2"
	"slices"
	"unicode"

	"github.com/kljensen/snowball/english"

	"glacis/internal/nn"
	"glacis/internal/nn/kernel"
)

// The shape of the CNN.
const (
	encodedWords = 48
	filters      = 48
	kMax         = 20
)

// encoder turns a description into a vector: word2vec, a convolution, k-max pooling, a second convolution, the mean.
type encoder struct {
	Words                          []string
	Vectors                        *nn.Tensor
	Weight1, Bias1, Weight2, Bias2 *nn.Tensor

	index map[string]int32
}

// telling reports whether a word is neither a stop word nor a number.
func telling(word string) bool {
	return len(word) > 1 && !unicode.IsDigit(rune(word[0])) && !english.IsStopWord(word)
}

func (r *run) newEncoder(params *nn.Params, documents []*document) (*encoder, error) {
	const leastCount = 3
	e, counts := &encoder{}, map[string]int{}
	for _, d := range documents {
		for i, stem := range d.stems {
			if telling(d.words[i]) {
				if counts[stem]++; counts[stem] == leastCount {
					e.Words = append(e.Words, stem)
				}
			}
		}
	}
	e.index = indexOf(e.Words)
	texts := make([][]int32, len(documents))
	for i, d := range documents {
		texts[i] = lookUp(e.index, d.stems)
	}
	first, second := nn.NewConv1D(params, "first", size, filters, 2, nn.ReLU), nn.NewConv1D(params, "second", filters, size, 1, nn.Tanh)
	e.Weight1, e.Bias1, e.Weight2, e.Bias2 = first.Weight, first.Bias, second.Weight, second.Bias
	var err error
	e.Vectors, err = r.word2vec(texts, max(len(e.Words), 1))
	return e, err
}

// word2vec is the continuous bag of words with negative sampling (Mikolov et al., 2013).
func (r *run) word2vec(texts [][]int32, words int) (*nn.Tensor, error) {
	const epochs, window, negatives, firstRate = 4, 4, 4, 0.05
	random, corpus := rand.New(rand.NewPCG(r.Seed, 3)), slices.Concat(texts...)
	in, out := nn.NewTensor(words, size, nil), nn.NewTensor(words, size, nil)
	for i := range in.Data {
		in.Data[i] = (random.Float32() - 0.5) / 10
	}
	mean, step := make([]float32, size), make([]float32, size)
	for epoch := range epochs {
		rate := firstRate * (1 - float32(epoch)/epochs)
		for _, t := range random.Perm(len(texts)) {
			for i, word := range texts[t] {
				around := slices.Concat(texts[t][max(i-window, 0):i], texts[t][i+1:min(i+1+window, len(texts[t]))])
				clear(mean)
				clear(step)
				for _, w := range around {
					addScaled(mean, in.Row(int(w)), 1/float32(len(around)))
				}
				for n, truth := 0, 1.0; n <= negatives; n, truth, word = n+1, 0, corpus[random.IntN(len(corpus))] {
					target := out.Row(int(word))
					g := rate * float32(truth-sigmoid(float64(kernel.Dot(mean, target))))
					addScaled(step, target, g)
					addScaled(target, mean, g)
				}
				for _, w := range around {
					addScaled(in.Row(int(w)), step, 1)
				}
			}
			if err := r.ctx.Err(); err != nil {
				return nil, err
			}
		}
	}
	for w := range words {
		normalise(in.Row(w))
	}
	kernel.Scale.Apply(in.Data, in.Data, in.Data, 4) // elements of about the size that the layers' first weights expect
	return in, nil
}

// number gives the words of a document that the CNN reads. A text without any has one word of zeros.
func (e *encoder) number(d *document) []int32 {
	if ids := lookUp(e.index, d.stems); len(ids) > 0 {
		return ids[:min(len(ids), encodedWords)]
	}
	return []int32{-1}
}

// apply returns a vector of unit length for each text.
func (e *encoder) apply(t *nn.Tape, texts [][]int32) *nn.Tensor {
	lengths := make([]int, len(texts))
	for i, text := range texts {
		lengths[i] = len(text)
	}
	words, pooled := nn.Consecutive(lengths), nn.Consecutive(slices.Repeat([]int{kMax}, len(texts)))
	first := nn.Conv1D{Linear: nn.Linear{Weight: e.Weight1, Bias: e.Bias1, Act: nn.ReLU}, Width: 2}
	second := nn.Conv1D{Linear: nn.Linear{Weight: e.Weight2, Bias: e.Bias2, Act: nn.Tanh}, Width: 1}
	x := t.KMaxBy(words, first.Apply(t, words, t.Gather(e.Vectors, slices.Concat(texts...))), kMax)
	return t.Normalize(t.MeanBy(pooled, second.Apply(t, pooled, t.Dropout(x, 0.1))))
}
