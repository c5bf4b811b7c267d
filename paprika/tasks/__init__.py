"""The Celery application and what makes a worker node out of it."""
