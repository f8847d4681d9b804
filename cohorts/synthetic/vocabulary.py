"""The synthetic extract's codes. Their concepts are local ones, numbered from two billion."""

import pyarrow as pa

ED, STAY, CLINIC, URGENT_CARE, TELEHEALTH = 9203, 9201, 9202, 8782, 5083
PRINCIPAL, SECONDARY = 32902, 32908

# A short name, then a source code and the concept's name.
CODES = {
    "mild": ("J45.20", "Mild intermittent asthma"),
    "persistent": ("J45.30", "Mild persistent asthma"),
    "moderate": ("J45.40", "Moderate persistent asthma"),
    "severe": ("J45.50", "Severe persistent asthma"),
    "attack": ("J45.901", "Asthma with acute exacerbation"),
    "status": ("J45.902", "Asthma with status asthmaticus"),
    "cold": ("J06.9", "Acute upper respiratory infection"),
    "pneumonia": ("J18.9", "Pneumonia"),
    "influenza": ("J11.1", "Influenza"),
    "sinusitis": ("J01.90", "Acute sinusitis"),
    "rhinitis": ("J30.9", "Allergic rhinitis"),
    "polyps": ("J33.9", "Nasal polyp"),
    "copd": ("J44.9", "Chronic obstructive pulmonary disease"),
    "respiratory_failure": ("J96.01", "Acute respiratory failure with hypoxia"),
    "eczema": ("L20.9", "Atopic dermatitis"),
    "anaphylaxis": ("T78.2XXA", "Anaphylaxis"),
    "apnea": ("G47.33", "Obstructive sleep apnea"),
    "obesity": ("E66.9", "Obesity"),
    "reflux": ("K21.9", "Gastroesophageal reflux disease"),
    "anxiety": ("F41.1", "Generalized anxiety disorder"),
    "depression": ("F32.9", "Major depressive disorder"),
    "alcohol": ("F10.20", "Alcohol dependence"),
    "diabetes": ("E11.9", "Type 2 diabetes mellitus"),
    "hypertension": ("I10", "Essential hypertension"),
    "heart_failure": ("I50.9", "Heart failure"),
    "cystic_fibrosis": ("E84.9", "Cystic fibrosis"),
    "preterm": ("P07.30", "Preterm newborn"),
    "dysplasia": ("P27.1", "Bronchopulmonary dysplasia"),
    "pregnancy": ("Z34.90", "Supervision of normal pregnancy"),
    "checkup": ("Z00.00", "General examination"),
    "pain": ("R10.9", "Abdominal pain"),
    "sprain": ("S93.409A", "Sprain of ankle"),
    "smoker": ("F17.210", "Nicotine dependence, cigarettes"),
    "former_smoker": ("Z87.891", "Former smoker"),
    "secondhand": ("Z77.22", "Exposure to environmental tobacco smoke"),
    "housing": ("Z59.10", "Inadequate housing"),
    "food": ("Z59.41", "Food insecurity"),
    "underdosing": ("Z91.120", "Underdosing of medication due to financial hardship"),
    "albuterol": ("", "Albuterol 90 mcg inhaler"),
    "albuterol_nebulized": ("", "Albuterol 0.083% inhalation solution"),
    "ipratropium": ("", "Ipratropium 0.02% inhalation solution"),
    "fluticasone": ("", "Fluticasone 110 mcg inhaler"),
    "combination": ("", "Budesonide and formoterol 160/4.5 mcg inhaler"),
    "salmeterol": ("", "Salmeterol 50 mcg inhaler"),
    "tiotropium": ("", "Tiotropium 1.25 mcg inhaler"),
    "montelukast": ("", "Montelukast tablet"),
    "cromolyn": ("", "Cromolyn inhalation solution"),
    "theophylline": ("", "Theophylline 300 mg tablet"),
    "mepolizumab": ("", "Mepolizumab 100 mg injection"),
    "prednisone": ("", "Prednisone 20 mg tablet"),
    "prednisolone": ("", "Prednisolone 15 mg/5 mL oral solution"),
    "nasal_spray": ("", "Fluticasone 50 mcg nasal spray"),
    "cetirizine": ("", "Cetirizine tablet"),
    "amoxicillin": ("", "Amoxicillin oral"),
    "metoprolol": ("", "Metoprolol 50 mg tablet"),
    "ibuprofen": ("", "Ibuprofen oral"),
    "oxycodone": ("", "Oxycodone 5 mg tablet"),
    "flu_shot": ("", "Influenza vaccine"),
    "spirometry": ("94010", "Spirometry"),
    "nebulizer": ("94640", "Nebulizer therapy"),
    "x_ray": ("71046", "Chest X-ray"),
    "intubation": ("31500", "Endotracheal intubation"),
    "bmi": ("39156-5", "Body mass index"),
    "oxygen": ("59408-5", "Oxygen saturation"),
    "breaths": ("9279-1", "Respiratory rate"),
    "pulse": ("8867-4", "Heart rate"),
    "systolic": ("8480-6", "Systolic blood pressure"),
    "eosinophils": ("711-2", "Eosinophil count"),
    "ige": ("19113-0", "Total IgE"),
    "fev1": ("20152-5", "FEV1, percent of predicted"),
    "fev1_fvc": ("19926-5", "FEV1/FVC"),
    "control_test": ("82668-5", "Asthma Control Test score"),
}
# From the FDA's directory. Claims give any other drug a code that no product has.
NDCS = {
    "albuterol": "00085113201",
    "albuterol_nebulized": "00378699152",
    "ipratropium": "00378797052",
    "fluticasone": "00173071820",
    "combination": "00186037020",
    "salmeterol": "00173052000",
    "tiotropium": "00597016061",
    "montelukast": "00006911731",
    "cromolyn": "00172640649",
    "theophylline": "00378048601",
    "mepolizumab": "00173088101",
    "prednisone": "00054001825",
    "prednisolone": "00121075908",
    "nasal_spray": "00054327099",
}
FIRST_CONCEPT = 2_000_000_000
CONCEPT = {name: FIRST_CONCEPT + at for at, name in enumerate(CODES)}
SOURCE_CODES = pa.array([code for code, _ in CODES.values()])
SETTINGS = {
    ED: "Emergency Room Visit",
    STAY: "Inpatient Visit",
    CLINIC: "Outpatient Visit",
    URGENT_CARE: "Urgent Care Facility",
    TELEHEALTH: "Telehealth",
}


def concept_table() -> pa.Table:
    names = SETTINGS | {CONCEPT[key]: name for key, (_, name) in CODES.items()}
    return pa.table({"concept_id": list(names), "concept_name": list(names.values())})
