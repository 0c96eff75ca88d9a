package workspace

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// answersKept is how many answers an estate remembers.
const answersKept = 64

// memo keeps the answers that are dear to work out, and what several answers share. The zero value is ready.
type memo struct {
	sync.Mutex
	answers *simplelru.LRU[memoKey, any]
}

type memoKey struct {
	what  string
	about any
}

// remember returns what work gave when it was last asked the same. Callers who ask at once wait for one working.
func remember[T any](e *Estate, what string, about any, work func() (T, error)) (T, error) {
	m, key := &e.memo, memoKey{what, about}
	m.Lock()
	if m.answers == nil {
		m.answers, _ = simplelru.NewLRU[memoKey, any](answersKept, nil) // only a size of 0 fails
	}
	answer, known := m.answers.Get(key)
	if !known {
		answer = sync.OnceValues(work)
		m.answers.Add(key, answer)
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
