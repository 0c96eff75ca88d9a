package workspace

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// answersKept is how many answers an estate remembers to each kind of question, so that no kind pushes out another.
const answersKept = 16

// memo keeps the answers that are dear to work out, and what several answers share. The zero value is ready.
type memo struct {
	sync.Mutex
	answers map[string]*simplelru.LRU[any, any]
}

// remember returns what work gave when it was last asked the same. Callers who ask at once wait for one working.
func remember[T any](e *Estate, what string, about any, work func() (T, error)) (T, error) {
	m := &e.memo
	m.Lock()
	if m.answers == nil {
		m.answers = map[string]*simplelru.LRU[any, any]{}
	}
	if m.answers[what] == nil {
		m.answers[what], _ = simplelru.NewLRU[any, any](answersKept, nil) // only a size of 0 fails
	}
	answer, known := m.answers[what].Get(about)
	if !known {
		answer = sync.OnceValues(work)
		m.answers[what].Add(about, answer)
	}
	m.Unlock()
	return answer.(func() (T, error))()
}

// recall is remember for an answer: the caller may set its fields, but not write into its slices.
func recall[T any](e *Estate, what string, about any, work func() (*T, error)) (*T, error) {
	answer, err := remember(e, what, about, work)
	if err != nil {
		return nil, err
	}
	return new(*answer), nil
}
