package limits

// descriptorLimit stands for Windows' limit of millions of handles.
func descriptorLimit() int { return noLimit }
