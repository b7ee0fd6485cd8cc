from django.apps import AppConfig


class LearningConfig(AppConfig):
    name = "learning"

    def ready(self) -> None:
        from annotate.exports import LAYERS
        from crowdspan.jobs.queue import TASKS
        from learning.predictions import prediction_layer

        TASKS["train"] = "learning.training_job.train_model"
        LAYERS["predictions"] = prediction_layer
