"""Recording a running stack."""
