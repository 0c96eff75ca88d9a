package attack

// Whole lets tests evaluate a scenario without reducing it.
func Whole(s *Scenario) *Reduction { return &Reduction{Scenario: s} }
