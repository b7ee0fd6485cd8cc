"""The REST routes for leases, answers, reports and exports."""
