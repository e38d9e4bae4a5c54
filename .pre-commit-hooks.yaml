- id: btspace-lint
  name: btspace lint
  description: Find the bugs in BehaviorTree.CPP files.
  entry: btspace lint
  # A tree's subtrees and node models may be in files that a commit does not touch.
  args: [.]
  pass_filenames: false
  files: \.(xml|btproj)$
  language: rust
