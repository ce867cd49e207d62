aws:
  standalone:
    upgrade: true
  hosted: {}
