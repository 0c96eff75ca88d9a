package metric

import "math"

// Table sets methods side by side on one split of one data set.
type Table struct {
	Name     string    `json:"name"`  // for programs, such as "paths"
	Title    string    `json:"title"` // the task and the split, in words
	Measures []Measure `json:"measures"`
	Rows     []Row     `json:"rows"`
}

// Measure is a column of a Table.
type Measure struct {
	Key   string `json:"key"`
	Label string `json:"label"`
	Count bool   `json:"count,omitempty"` // it is a whole number
}

// Row is one method's scores, by the keys of the measures. A score that does not apply is absent.
type Row struct {
	Method string             `json:"method"`
	Role   Role               `json:"role"`
	Scores map[string]float64 `json:"scores"`
}

// Role says why a method is in a Table.
type Role string

// The roles.
const (
	Baseline Role = "baseline"
	Model    Role = "model"
	Ablation Role = "ablation" // the model without one of its parts
	Oracle   Role = "oracle"   // it knows what no real method can
)

// Add appends a row with a score for each measure, in their order. NaN stands for one that does not apply.
func (t *Table) Add(method string, role Role, scores ...float64) {
	row := Row{method, role, map[string]float64{}}
	for i, score := range scores {
		if !math.IsNaN(score) && !math.IsInf(score, 0) {
			row.Scores[t.Measures[i].Key] = score
		}
	}
	t.Rows = append(t.Rows, row)
}
