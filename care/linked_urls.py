"""Where the URL table sends an admin who has changed a member's roles."""

from django.urls import path

from care.views.hand_over import hand_over

urlpatterns = [path("", hand_over, name="hand_over")]
